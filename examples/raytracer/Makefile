# Builds the ray tracer for the console (the default) or for this machine ("make native").
# DEFINES can set the size and the quality: DEFINES="-DWIDTH=1920 -DSAMPLES=64".
NAME = raytracer
SOURCES = main.c png.c scene.c trace.c
CONSOLE_SOURCES = console.c imports.s
include ../guest.mk

.PHONY: native

native:
	mkdir -p "$(OUTPUT)"
	$(CC) $(FLAGS) $(SOURCES) native.c -lm -o "$(OUTPUT)/raytracer"
