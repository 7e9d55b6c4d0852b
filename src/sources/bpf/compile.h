/* Compiles a user's C file for BPF with clang. Nothing is written to disk. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The error has the compiler's own messages. */
bool compile_for_bpf(struct buffer *object, const char *path, struct error *error);
