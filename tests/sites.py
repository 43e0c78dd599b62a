"""The shipped configurations of the web servers, with nothing changed but what their comments say to change."""
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

NGINX_MAIN = """
daemon off;
user www-data;
worker_processes 1;
worker_rlimit_nofile 8192;
pid {folder}/nginx.pid;
events {{ worker_connections 4096; }}
http {{
    access_log {folder}/access.log combined buffer=64k flush=1s;
    client_body_temp_path {folder}/web/body;
    fastcgi_temp_path {folder}/web/fastcgi;
    proxy_temp_path {folder}/web/proxy;
    scgi_temp_path {folder}/web/scgi;
    uwsgi_temp_path {folder}/web/uwsgi;
    {site}
}}
"""
APACHE_MODULES = "mpm_event authz_core authz_host alias env cgid proxy proxy_fcgi ssl".split()
APACHE_MAIN = """
{modules}
ServerName localhost
User www-data
Group www-data
DefaultRuntimeDir {folder}/web
PidFile {folder}/apache.pid
ErrorLog {folder}/web.log
LogFormat "%h %r %>s" combined
DocumentRoot {folder}/other-site
{site}
"""
APACHE_TLS = """SSLEngine on
SSLCertificateFile {folder}/cert.pem
SSLCertificateKeyFile {folder}/key.pem
</VirtualHost>"""


def changed(path, changes):
    text = (ROOT / path).read_text()
    for shipped, ours in changes.items():
        assert shipped in text, f"{path} no longer has {shipped}"
        text = text.replace(shipped, ours)
    return text


def nginx(stack):
    site = changed("nginx.conf.example", {
        "#listen 443": f"listen 127.0.0.1:{stack.tls_port}", ":8080": f":{stack.port}", "#ssl_cert": "ssl_cert",
        "/etc/ssl/gradespool": str(stack.folder), "/run/gradespool-": f"{stack.folder}/",
        "<gradespool_prefix>)": f"<gradespool_prefix>{stack.prefix})",
        "location ^~ / {": f"location ^~ {stack.prefix}/ {{",
        "server_tokens off;": f"server_tokens off; root {stack.folder}/other-site;"})
    main = stack.own("nginx.conf", "root", NGINX_MAIN.format(folder=stack.folder, site=site))
    return ["/usr/sbin/nginx", "-e", "stderr", "-c", main]


def apache(stack, path="config/apache.conf", changes={"/run/gradespool-": "{folder}/"}):
    site = changed(path,
                   {"_PATH /": f"_PATH {stack.prefix}/", "${APACHE_LOG_DIR}/gradespool": f"{stack.folder}/access"} |
                   {shipped: ours.format(folder=stack.folder) for shipped, ours in changes.items()})
    secure = site.replace("</VirtualHost>", APACHE_TLS.format(folder=stack.folder))
    modules = "\n".join(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in APACHE_MODULES)
    main = APACHE_MAIN.format(modules=modules, folder=stack.folder, site=site.replace(":8080", f":{stack.port}") +
                              secure.replace(":8080", f":{stack.tls_port}"))
    return ["/usr/sbin/apache2", "-DFOREGROUND", "-f", stack.own("apache.conf", "root", main)]


def cgi(stack):
    return apache(stack, "config/apache-cgi.conf", {"/usr/libexec/gradespool": "{folder}",
                                                    "/etc/gradespool/cgi.yaml": "{folder}/api.json"})
