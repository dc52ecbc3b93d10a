# Regenerates measurements.csv in about ten minutes. Requires x264 and Python.
OUT ?= out

.PHONY: measure
measure:
	mkdir -p $(OUT)
	python3 clip.py $(OUT)/clip.y4m
	espalier sample space.txtpb --strategy all -o $(OUT)/configurations.csv
	espalier measure $(OUT)/configurations.csv -o $(OUT)/measurements.csv --space space.txtpb \
	  --metric time --metric 'size=file:{scratch}/clip.264' \
	  -- x264 --threads=1 {options} -o {scratch}/clip.264 $(OUT)/clip.y4m
	cp $(OUT)/measurements.csv measurements.csv
