/* Runs a sketch on a simulated Uno for 2.9 seconds, and prints how many milliseconds pin 13 stayed at each
 * level. */
#include <avr_ioport.h>
#include <sim_elf.h>
#include <stdio.h>
#include <unistd.h>

#define CYCLES_PER_MS 16000

static FILE *out;

static void changed(avr_irq_t *pin, uint32_t level, void *chip)
{
	static avr_cycle_count_t since;
	static uint32_t last;
	avr_cycle_count_t now = ((avr_t *)chip)->cycle;

	if (level == last)
		return;
	if (since)
		fprintf(out, "%s %.0f\n", last ? "high" : "low", (double)(now - since) / CYCLES_PER_MS);
	since = now;
	last = level;
}

int main(int argc, char **argv)
{
	static elf_firmware_t firmware;
	avr_t *chip = avr_make_mcu_by_name("atmega328p");

	/* The simulator prints on standard output too. */
	out = fdopen(dup(1), "w");
	dup2(2, 1);
	if (elf_read_firmware(argv[1], &firmware) != 0)
		return 1;
	firmware.frequency = CYCLES_PER_MS * 1000;
	avr_init(chip);
	avr_load_firmware(chip, &firmware);
	avr_irq_register_notify(avr_io_getirq(chip, AVR_IOCTL_IOPORT_GETIRQ('B'), 5), changed, chip);
	while (chip->cycle < 2900ULL * CYCLES_PER_MS && avr_run(chip) < cpu_Done)
		continue;
	return fclose(out) != 0;
}
