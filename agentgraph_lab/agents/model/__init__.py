"""What a language model adds to each agent. It reads, plans, repairs, judges and words."""
