"""Puts a Chinese question into the plain English that the readers know, with names left as is.

`segmenting` cuts it into tokens, `phrases` joins those, `sentences` orders them, and `asking` hands
the result to a reader. The words are in `grammar.yaml` and `nouns.yaml`.
"""
