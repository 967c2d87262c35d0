package images

import (
	"context"
	"errors"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/scripts/internal/debian"
	"github.com/bringup-dev/bringup/scripts/internal/oci"
)

// Tools returns the folder of an OCI layout with nginx and busybox, as Debian builds them.
func Tools(ctx context.Context, root debian.Root) (string, error) {
	return oci.Cached(ctx, "images-tools", []any{source, debian.Source, root, pins.RelayImage}, func(layout *oci.Layout) error {
		shell, err := root.Busybox(ctx)
		if err != nil {
			return err
		}
		add := func(name string, command []string, layers ...oci.Content) error {
			return layout.AddImage(name, v1.Config{Cmd: command}, append([]oci.Content{debian.Minimal().Tar, shell.Tar}, layers...)...)
		}
		return errors.Join(
			add(pins.RelayImage, []string{"sh"}),
			add("docker.io/library/busybox:1.37", []string{"sh"}),
			add("docker.io/library/nginx:1.29-alpine-slim", []string{"nginx", "-g", "daemon off;"}, root.Programs(ctx, "/usr/sbin/nginx"), nginxDefaults(root).Tar),
		)
	})
}

// nginxDefaults lets the image serve a page on port 80 when it is given no configuration, as the public one does.
func nginxDefaults(root debian.Root) oci.Files {
	return oci.Files{
		"etc/nginx/nginx.conf":            oci.Text("events {}\nhttp {\n  access_log /dev/stdout;\n  server { listen 80; }\n}\n"),
		"etc/nginx/mime.types":            {From: root.Path("etc/nginx/mime.types"), Mode: 0o644},
		"usr/share/nginx/html/index.html": {From: root.Path("usr/share/nginx/html/index.html"), Mode: 0o644},
		"var/lib/nginx":                   {Mode: os.ModeDir | 0o755},
		"var/log/nginx/access.log":        oci.Link("/dev/stdout"),
		"run":                             {Mode: os.ModeDir | 0o755},
	}
}
