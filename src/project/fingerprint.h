/* A digest of everything that decides what is written for a binary. */
#pragma once
#include "project/project.h"

/* An input that cannot be read gives a digest too; loading it reports the cause. */
uint64_t fingerprint_binary(const Title *title, const Binary *binary,
                            const GenerateOptions *options);
