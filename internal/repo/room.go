package repo

import "github.com/bringup-dev/bringup/internal/object"

const (
	// A file takes whole pages, and its entry and folder take some more.
	page, fileOverhead = 4 << 10, 2 << 10
	// remoteSourceRoom is a generous guess at a source that is not local.
	remoteSourceRoom = 256 << 20
)

// BuildRoom estimates the bytes that kustomize-controller needs if all Kustomizations run at once:
// each unpacks its whole source, and keeps it until its wait has ended.
func (r *Repository) BuildRoom() (total uint64) {
	room := map[*source]uint64{nil: remoteSourceRoom}
	for _, u := range r.Units {
		if !u.ID.Is(object.Kustomization) {
			continue
		}
		if _, measured := room[u.content]; !measured {
			for _, f := range u.content.Files {
				room[u.content] += uint64((f.Size()+page-1)/page*page + fileOverhead)
			}
		}
		total += room[u.content]
	}
	return total
}
