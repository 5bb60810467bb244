"""From the metrics of services, and the calls among them, to the service at fault."""
