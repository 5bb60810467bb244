"""The size of a text to a model, without that model's tokenizer."""


def count_tokens(text: str) -> int:
    """On the high side for English and SQL, and about right for Chinese."""
    return len(text.encode("utf-8", "replace")) // 3 + 1


def first_that_fit(texts: list[str], budget: int) -> list[str]:
    """In order, passing over any that is too long for what is left."""
    kept = []
    for text in texts:
        if (size := count_tokens(text)) <= budget:
            kept.append(text)
            budget -= size
    return kept
