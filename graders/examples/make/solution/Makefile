copy: copy.c

clean:
	rm -f copy
