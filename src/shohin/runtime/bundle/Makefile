# A Shohin model, with all that a C program needs to run it.
#
#   make check                           Proves that this machine gives the trainer's answers.
#   make                                 Builds main.c, a start for your own program. shohin.h describes the API.
#   ./main model.safetensors photo.ppm
#
# It needs GCC's C and C++ compilers. On a processor of another kind it uses a cross-compiler and qemu-user.
ARCH = @ARCH@
CFLAGS ?= -O2 -Wall

ifneq ($(shell uname -m),$(ARCH))
ifeq ($(origin CC),default)
CC = $(ARCH)-linux-gnu-gcc
endif
RUN ?= qemu-$(ARCH) -L /usr/$(ARCH)-linux-gnu -E LD_LIBRARY_PATH=/usr/$(ARCH)-linux-gnu/lib
endif

all: main self_test

main self_test: %: %.c shohin.h libshohin_rt.a
	$(CC) -std=c99 -I. $(CFLAGS) $(LDFLAGS) -o $@ $< libshohin_rt.a -fopenmp -lstdc++ -lm

check: all
	$(RUN) ./self_test model.safetensors self_test.bin

clean:
	$(RM) main self_test

.PHONY: all check clean
