# A sandbox of variables: an empty home, and a proxy whose scheme no program speaks.
mkdir -p /tmp/home
exec env GIT_CONFIG_GLOBAL="$HOME/.gitconfig" HOME=/tmp/home \
  http_proxy=none://proxy.test https_proxy=none://proxy.test "$@"
