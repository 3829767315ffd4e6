# Builds the ray tracer for the console (the default) or for this machine ("make native").
# DEFINES can set the size and the quality: DEFINES="-DWIDTH=1920 -DSAMPLES=64".
OUTPUT ?= ../../build/demo
XEXPACK ?= ../../build/xexpack
SUPPORT = ../../tools/xexpack/guest
SOURCES = main.c png.c scene.c trace.c
FLAGS = -std=c17 -O2 -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno $(DEFINES)
GUEST_FLAGS = -mcpu=cell -mno-powerpc64 -mno-altivec -msdata=none -ffreestanding -fno-pie \
	-fno-stack-protector -fno-asynchronous-unwind-tables -Wa,-mregnames,-I$(SUPPORT)

.PHONY: xex native

xex:
	mkdir -p "$(OUTPUT)"
	powerpc-linux-gnu-gcc $(FLAGS) $(GUEST_FLAGS) $(SOURCES) console.c imports.s -nostdlib -static \
		-Wl,-n,-znoexecstack,--build-id=none,--entry=main -T $(SUPPORT)/guest.ld -o "$(OUTPUT)/raytracer.elf"
	"$(XEXPACK)" "$(OUTPUT)/raytracer.elf" --key retail --storage lzx -o "$(OUTPUT)/raytracer.xex"

native:
	mkdir -p "$(OUTPUT)"
	$(CC) $(FLAGS) $(SOURCES) native.c -lm -o "$(OUTPUT)/raytracer"
