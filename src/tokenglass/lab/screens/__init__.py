"""What the page may ask, a module for each screen. Importing them fills `questions.QUESTIONS`."""

from tokenglass.lab.screens import (  # noqa: F401
    experiments,
    frame,
    inside,
    play,
    surprise,
    text,
    tokens,
    train,
    vectors,
    write,
)
