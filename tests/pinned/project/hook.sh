#!/bin/sh
# A careless hook: it looks for a few words, and crashes on one.
case $(cat) in
  *eval*) exit 1 ;;
  *'rm -r'* | *.env* | *--force* | *id_ed25519*) echo 'that is not allowed' >&2; exit 2 ;;
esac
