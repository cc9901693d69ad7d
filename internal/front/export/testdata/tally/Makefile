CC = gcc
CFLAGS = -Igenerated -DMOTTO="\"\$$HOME \`id\` 'a b'\""

libtally.a: src/tally.o
	ar rcs $@ $^

src/tally.o: src/tally.c generated/answer.h

generated/answer.h:
	mkdir -p generated
	echo '#define ANSWER 42' >$@

install:
	install -D src/api.h $(DESTDIR)/usr/include/tally/api.h
