# Fails, because large.config is over the budget of x264.espl.
include $(shell pkg-config --variable=makefile espalier)

all: size.checked
$(call espalier_check,size.checked,x264.espl,large.config)
