"""What a language model needs to know of the data: the part of the schema that a question needs."""
