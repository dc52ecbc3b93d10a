// Compiles only while the encoder's settings keep the clip within its size budget.

#include <cstdio>

#include "x264.h"

constexpr x264::Config kSettings = {
    .no_8x8dct = false,
    .no_cabac = false,
    .no_deblock = false,
    .no_fast_pskip = false,
    .no_mbtree = true,
    .no_mixed_refs = false,
    .no_weightb = false,
    .rc_lookahead = 40,
    .ref = 5,
};
X264_ASSERT(kSettings);

int main() { std::printf("Accepted by rule %d, at compile time.\n", x264::Rule(kSettings)); }
