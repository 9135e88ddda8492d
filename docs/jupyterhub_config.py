"""JupyterHub for a class on one Linux machine. teaching.md has the steps."""

c = get_config()  # noqa: F821

# People log in with their password on this machine, and only members of this group may.
c.JupyterHub.authenticator_class = "pam"
c.PAMAuthenticator.allowed_groups = {"glassnet"}
c.Authenticator.allow_all = False
c.Authenticator.allow_existing_users = False

# Passwords must not cross a network in the clear, so at first only this machine is answered.
# To open the hub to the class, give it a certificate and use these three lines instead:
#   c.JupyterHub.bind_url = "https://:443"
#   c.JupyterHub.ssl_cert = "/etc/jupyterhub/fullchain.pem"
#   c.JupyterHub.ssl_key = "/etc/jupyterhub/privkey.pem"
c.JupyterHub.bind_url = "http://127.0.0.1:8000"

# Each copy runs as its own system user, whose files no other can read.
c.JupyterHub.spawner_class = "localprocess"
c.LocalProcessSpawner.popen_kwargs = {"umask": 0o077}
c.Spawner.cmd = ["/opt/glassnet/bin/jupyterhub-singleuser"]
c.Spawner.default_url = "/glassnet/"
c.Spawner.environment = {"GLASSNET_SHARED": "/opt/glassnet/shared"}
c.Spawner.http_timeout = 180  # a whole class may log in at once
