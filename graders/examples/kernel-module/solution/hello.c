#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

static char *who = "world";
module_param(who, charp, 0);

static int show(struct seq_file *file, void *unused)
{
	seq_printf(file, "Hello, %s!\n", who);
	return 0;
}

static int __init hello_init(void)
{
	return proc_create_single("hello", 0, NULL, show) ? 0 : -ENOMEM;
}

static void __exit hello_exit(void)
{
	remove_proc_entry("hello", NULL);
}

module_init(hello_init);
module_exit(hello_exit);
MODULE_LICENSE("Dual BSD/GPL");
