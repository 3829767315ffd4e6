# Builds the brick game for the console.
NAME = bricks
SOURCES = main.c game.c draw.c
CONSOLE_SOURCES = console.c imports.s
include ../guest.mk
