/*
 * Immutable, reference-counted strings. The reading thread and the screen can
 * both hold a process's name, and an unchanged one is never copied.
 */
#pragma once

/* Makes *slot a label with this text, or NULL. Keeps the present one if it is equal. */
void label_set(const char **slot, const char *text);

/* Makes *slot another reference to a label, or NULL. */
void label_share(const char **slot, const char *label);

/* The same for a slot that is PACKED, and so has no address to give. These return its new value. */
const char *label_replace_text(const char *old, const char *text);
const char *label_replace(const char *old, const char *label);
