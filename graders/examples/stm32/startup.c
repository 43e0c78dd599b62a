/* The vector table. When main returns, the chip is reset, which ends the emulator. */
extern char stack_top[], data_start[], data_end[], data_image[], bss_end[];
int main(void);

void reset(void)
{
	for (char *byte = data_start; byte < bss_end; byte++)
		*byte = byte < data_end ? data_image[byte - data_start] : 0;
	main();
	*(volatile unsigned *)0xe000ed0c = 0x05fa0004;
	for (;;)
		continue;
}

__attribute__((section(".vectors"), used)) static void *const vectors[] = {stack_top, reset};
