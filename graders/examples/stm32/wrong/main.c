static volatile struct {
	unsigned status, data, baud, control;
} *const usart = (void *)0x40011000;

enum { RECEIVED = 1 << 5, CAN_SEND = 1 << 7, ENABLE = 1 << 13 | 1 << 3 | 1 << 2 };

static void send(char c)
{
	while (!(usart->status & CAN_SEND))
		continue;
	usart->data = c;
}

int main(void)
{
	usart->control = ENABLE;
	for (const char *prompt = "word? "; *prompt; prompt++)
		send(*prompt);
	for (char c = 0; c != '\n'; send(c - 32)) {
		while (!(usart->status & RECEIVED))
			continue;
		c = usart->data;
	}
	return 0;
}
