"""What is known about the world's scripts, for code that needs the words of a text."""

# For a pattern's character class: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Chinese characters.
WITHOUT_SPACES = (
    "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0002fa1f"
)
