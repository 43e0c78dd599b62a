/* gradectl setup: from an installed package to a service on this one machine. It is safe to repeat. */
#include "graderd/ctl/ctl.h"
#include "spool/admin.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>

/* The first that is running gets the site, or else the first that is installed. */
static const struct WebServer {
	const char *service, *configuration, *link, *prepare, *test;
} web_servers[] = {
	{"nginx", "/etc/gradespool/nginx.conf", "/etc/nginx/conf.d/gradespool.conf", "true", "nginx -t"},
	{"apache2", "/etc/gradespool/apache.conf", "/etc/apache2/conf-enabled/gradespool.conf",
         "a2enmod -q proxy_fcgi", "apache2ctl -t"},
};

static gboolean run(const char *command, GError **error)
{
	g_autofree char *output = NULL, *complaints = NULL;
	int status;

	if (!g_spawn_command_line_sync(command, &output, &complaints, &status, error))
		return FALSE;
	if (status != 0)
		return fail(error, FAULT_SERVICE, "`%s` failed:\n%s", command, complaints);
	return TRUE;
}

static const struct WebServer *find_web_server(void)
{
	const struct WebServer *installed = NULL;

	for (const struct WebServer *each = web_servers; each < web_servers + G_N_ELEMENTS(web_servers);
	     each++) {
		g_autofree char *program = g_find_program_in_path(each->service);
		g_autofree char *ask = g_strconcat("systemctl is-active ", each->service, NULL);

		if (program && run(ask, NULL))
			return each;
		if (program && !installed)
			installed = each;
	}
	return installed;
}

/* If the web server finds fault with the site, it is taken away again: other sites depend on that server. */
static gboolean add_site(GError **error)
{
	const struct WebServer *server = find_web_server();

	if (!server)
		return fail(error, FAULT_SERVICE, "install nginx or apache2, and run this again");

	g_autofree char *reload = g_strconcat("systemctl reload-or-restart ", server->service, NULL);
	gboolean is_new = symlink(server->configuration, server->link) == 0;

	if (!is_new && errno != EEXIST)
		return fail_errno(error, "cannot create %s", server->link);
	if (run(server->prepare, error) && run(server->test, error))
		return run(reload, error);
	if (is_new)
		unlink(server->link);
	return FALSE;
}

static gboolean create_database(GError **error)
{
	const struct passwd *superuser = getpwnam("postgres");
	guint applied;

	if (!superuser || seteuid(superuser->pw_uid) < 0)
		return fail(error, FAULT_SERVICE, "install postgresql, and run this with sudo");

	gboolean created = spool_create_local(error);

	if (seteuid(0) < 0)
		g_error("cannot become root again");
	if (!created)
		return FALSE;
	return spool_migrate(SPOOL_LOCAL, &applied, error);
}

static gboolean setup(char **operands, GError **error)
{
	if (!create_database(error) || !add_site(error))
		return FALSE;

	/* The keys come last of what can fail, since they are shown only once. */
	json_auto_t *keys = spool_furnish_local(error);

	if (!keys)
		return FALSE;
	puts("export GRADESPOOL_URL=" LOCAL_URL);
	if (json_object_size(keys))
		printf("export GRADESPOOL_KEY=%s\nexport GRADESPOOL_STAFF_KEY=%s\n",
		       json_get_text(keys, "client"), json_get_text(keys, "staff"));
	else
		say("the keys were made before; key_create and key_rotate give new secrets");
	return run("systemctl enable --now gradespool-api.socket graderd.service", error);
}

const Command command_setup = {"setup", "",   "Make the database, keys and site on this machine", 0, 0,
                               NULL,    setup};
