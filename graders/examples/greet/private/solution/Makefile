greet: greet.c
