package skills

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"mime"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	ext "github.com/mcpgen/mcpgen/generated/ext/skills"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

// These are limits of the Agent Skills format, in characters.
const (
	maxNameLength        = 64
	maxDescriptionLength = 1024
)

var skillName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// catalog is a copy of a file system's skills. It never changes, so each digest
// stays true, and no request reaches the file system.
type catalog struct {
	entries []ext.Skill               // in order of URI
	files   map[string]*file          // by path
	folders map[string][]mcp.Resource // the children of each, in order; all by URI
}

type file struct {
	resource mcp.Resource
	data     []byte
	digest   string
	isText   bool
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func readCatalog(fsys fs.FS) (*catalog, error) {
	found, err := findSkills(fsys)
	if err != nil {
		return nil, err
	}
	c := &catalog{files: map[string]*file{}, folders: map[string][]mcp.Resource{}}
	folders := slices.Sorted(maps.Keys(found))
	frontmatters := map[string]*ext.Frontmatter{}
	for _, folder := range folders {
		if err := c.readFiles(fsys, folder, found[folder]); err != nil {
			return nil, err
		}
		main := path.Join(folder, mainFile)
		if frontmatters[folder], err = checkMainFile(folder, c.files[main].data); err != nil {
			return nil, fmt.Errorf("%s: %w", main, err)
		}
	}
	// The root of a file system has no name, so a skill there lends it its own.
	prefix := "skill://"
	if top := frontmatters["."]; top != nil {
		prefix += top.Name + "/"
	}
	for name, f := range c.files {
		f.resource.URI = prefix + escapePath(name)
	}
	for _, folder := range folders {
		main, frontmatter := c.files[path.Join(folder, mainFile)], frontmatters[folder]
		main.resource.Name, main.resource.Description = frontmatter.Name, &frontmatter.Description
		var manifest ext.Manifest
		for _, name := range found[folder] {
			f := c.files[name]
			manifest = append(manifest, ext.SkillResource{URI: f.resource.URI, Digest: f.digest, Size: int64(len(f.data))})
		}
		c.entries = append(c.entries, ext.Skill{URI: main.resource.URI, Frontmatter: *frontmatter, Resources: manifest})
	}
	slices.SortFunc(c.entries, func(a, b ext.Skill) int { return cmp.Compare(a.URI, b.URI) })
	for name, f := range c.files {
		if err := f.resource.Validate(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		c.addToFolder(f.resource)
	}
	for _, children := range c.folders {
		slices.SortFunc(children, func(a, b mcp.Resource) int { return cmp.Compare(a.URI, b.URI) })
	}
	return c, nil
}

// findSkills returns the paths of each skill's files, by the skill's folder.
func findSkills(fsys fs.FS) (map[string][]string, error) {
	found := map[string][]string{}
	var names []string
	irregular := map[string]bool{}
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir() || hidden:
			return nil
		case entry.Name() == mainFile:
			found[path.Dir(name)] = nil
		}
		names = append(names, name)
		irregular[name] = !entry.Type().IsRegular()
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		inSkill := false
		for folder := name; folder != "."; {
			folder = path.Dir(folder)
			if files, ok := found[folder]; ok {
				found[folder], inSkill = append(files, name), true
			}
		}
		// To pass over a link to a folder would lose the skills behind it without a word.
		if irregular[name] && (inSkill || isFolder(fsys, name)) {
			return nil, fmt.Errorf("%q is a symbolic link or a special file, which could lead out of the folder: put a copy there", name)
		}
		if inSkill && !isPlainPath(name) {
			return nil, fmt.Errorf("%q could mean another file on a client's system: rename it", name)
		}
	}
	if len(found) == 0 {
		return nil, errors.New("no folder has a " + mainFile)
	}
	return found, nil
}

func isFolder(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && info.IsDir()
}

// readFiles reads one skill, and stops at a limit.
func (c *catalog) readFiles(fsys fs.FS, folder string, names []string) error {
	if len(names) > MaxFiles {
		return fmt.Errorf("%s: the skill has %d files, over the limit of %d", folder, len(names), MaxFiles)
	}
	room := MaxBytes
	for _, name := range names {
		if c.files[name] == nil { // A nested skill shares its files.
			data, err := readAtMost(fsys, name, room+1)
			if err != nil {
				return err
			}
			c.files[name] = newFile(name, data)
		}
		if room -= len(c.files[name].data); room < 0 {
			return fmt.Errorf("%s: with %s, the skill is over the limit of %d MiB", folder, name, MaxBytes>>20)
		}
	}
	return nil
}

func readAtMost(fsys fs.FS, name string, limit int) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, int64(limit)))
}

func newFile(name string, data []byte) *file {
	// Escapes could make a large text longer than a message may be. Base64 cannot.
	isText := utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 && len(wire.StringOf(string(data)).String()) <= MaxBytes*4/3
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";")
	switch {
	case path.Ext(name) == ".md":
		mediaType = "text/markdown"
	case isText && (mediaType == "" || strings.HasPrefix(mediaType, "video/")): // Systems take .ts for a video.
		mediaType = "text/plain"
	case mediaType == "":
		mediaType = "application/octet-stream"
	}
	return &file{
		resource: mcp.Resource{Name: path.Base(name), MIMEType: &mediaType, Size: new(int64(len(data)))},
		data:     data, digest: digestOf(data), isText: isText,
	}
}

// checkMainFile returns the front matter of a SKILL.md that follows the format.
func checkMainFile(folder string, data []byte) (*ext.Frontmatter, error) {
	raw, _, err := parseMainFile(data)
	if err != nil {
		return nil, err
	}
	frontmatter, err := wire.CodecFor[ext.Frontmatter]().FromRaw(raw)
	if err != nil {
		return nil, fmt.Errorf("front matter: %w", err)
	}
	switch name, description := frontmatter.Name, frontmatter.Description; {
	case len(name) > maxNameLength || !skillName.MatchString(name):
		return nil, fmt.Errorf("the name %.80q must be 1 to %d of a-z and 0-9, with single hyphens between", name, maxNameLength)
	case folder != "." && name != path.Base(folder):
		return nil, fmt.Errorf("the name %q must be that of the folder, %q", name, path.Base(folder))
	case strings.TrimSpace(description) == "" || utf8.RuneCountInString(description) > maxDescriptionLength:
		return nil, fmt.Errorf("the description must have 1 to %d characters", maxDescriptionLength)
	}
	return frontmatter, nil
}

// addToFolder lists a resource in its folder, and a new folder in the one above.
func (c *catalog) addToFolder(child mcp.Resource) {
	folder := child.URI[:strings.LastIndexByte(child.URI, '/')]
	if folder == "skill:/" {
		return
	}
	if c.folders[folder] == nil {
		name, _ := unescapePath(path.Base(folder))
		c.addToFolder(mcp.Resource{URI: folder, Name: name, MIMEType: new(folderMediaType)})
	}
	c.folders[folder] = append(c.folders[folder], child)
}
