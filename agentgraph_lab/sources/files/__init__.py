"""Reading files as they are saved."""
