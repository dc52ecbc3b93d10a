#!/usr/bin/env python3
"""Writes the clip that the example encodes: clip.py CLIP.y4m"""

import itertools
import math
import random
import sys
from pathlib import Path

WIDTH, HEIGHT, FRAMES = 256, 144, 72  # More frames than the longest look-ahead.


def write_clip(path: Path) -> None:
    """Writes a Y4M video of a panning texture, with a moving disc and film grain."""
    grain = random.Random(1)
    with path.open("wb") as clip:
        clip.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F24:1 Ip A1:1 C420\n".encode())
        for frame in range(FRAMES):
            center = (20 + 3 * frame, 70 + 40 * math.sin(frame / 7))
            luma = bytearray()
            for y, x in itertools.product(range(HEIGHT), range(WIDTH)):
                u = x + 1.3 * frame
                level = 120 + 50 * math.sin(u / 11 + math.sin(y / 9)) + 25 * math.sin(u * y / 400)
                if math.dist((x, y), center) < 22:
                    level = 200 + 30 * math.sin((x - center[0]) / 2)
                luma.append(int(level + grain.uniform(-6, 6)))
            chroma = bytes(
                128 + int(30 * math.sin((i % (WIDTH // 2) + frame) / 15)) for i in range(WIDTH * HEIGHT // 2)
            )
            clip.write(b"FRAME\n" + luma + chroma)


if __name__ == "__main__":
    write_clip(Path(sys.argv[1]))
