"""What counts as a word: GPT-2's pattern, with combining marks counted as letters.

Without the marks, a Hindi or Thai word would fall apart at every vowel sign.
"""

LETTER_CLASS = r"\p{L}\p{M}"
DIGIT_CLASS = r"\p{N}"
WORD = (
    r"'s|'t|'re|'ve|'m|'ll|'d"
    rf"| ?[{LETTER_CLASS}]+| ?{DIGIT_CLASS}+| ?[^\s{LETTER_CLASS}{DIGIT_CLASS}]+"
    r"|\s+(?!\S)|\s+"
)
