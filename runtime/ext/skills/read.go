package skills

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	ext "github.com/mcpgen/mcpgen/generated/ext/skills"
	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
)

// AllowUnverified lets a dynamic skill be read, which otherwise gives [ErrDynamic].
// Only its front matter can be checked. A skill with a manifest is verified as ever.
func (s *Skill) AllowUnverified() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allowUnverified = true
}

// Load fetches SKILL.md, verifies its size, digest and front matter against the
// entry, and returns the instructions that follow the front matter.
func (s *Skill) Load(ctx context.Context, opts ...mcpclient.CallOption) (string, error) {
	data, err := s.ReadFile(ctx, mainFile, opts...)
	if err != nil {
		return "", err
	}
	_, instructions, err := parseMainFile(data)
	return instructions, err
}

// ReadFile returns a verified file, by its path from the skill's folder, such as
// "references/forms.md". It is fetched at the first read, and kept unless the skill
// is dynamic. A path that leads out of the folder is an [fs.ErrInvalid].
func (s *Skill) ReadFile(ctx context.Context, name string, opts ...mcpclient.CallOption) ([]byte, error) {
	if s.held.err != nil {
		return nil, s.held.err
	}
	data, err := s.readFile(ctx, path.Clean(name), opts)
	if err != nil {
		return nil, s.errorAt(name, err)
	}
	return bytes.Clone(data), nil
}

func (s *Skill) errorAt(name string, err error) error {
	return fmt.Errorf("skills: %.200q in %.200q: %w", name, s.held.root, err)
}

var errOutside = fmt.Errorf("%w: the path is not plainly inside the skill's folder", fs.ErrInvalid)

func (s *Skill) readFile(ctx context.Context, name string, opts []mcpclient.CallOption) ([]byte, error) {
	s.mu.Lock()
	data, isKept := s.fetched[name]
	allowUnverified := s.allowUnverified
	s.mu.Unlock()

	var want File
	switch i, listed := slices.BinarySearchFunc(s.held.files, name, func(f File, name string) int { return strings.Compare(f.Path, name) }); {
	case !isPlainPath(name):
		return nil, errOutside
	case listed && isKept:
		return data, nil
	case listed:
		want = s.held.files[i]
	case s.held.files != nil:
		return nil, fmt.Errorf("%w: the manifest has no such file (%w)", ErrVerification, fs.ErrNotExist)
	case !allowUnverified:
		return nil, ErrDynamic
	default:
		want = File{Path: name, uri: s.held.root + "/" + escapePath(name)}
	}
	data, err := s.fetch(ctx, want.uri, opts)
	if err != nil {
		return nil, err
	}
	if err := s.verify(want, data); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrVerification, err)
	}
	return data, s.keep(name, data)
}

func (s *Skill) fetch(ctx context.Context, uri string, opts []mcpclient.CallOption) ([]byte, error) {
	result, err := s.client.ReadResource(ctx, &mcp.ReadResourceRequestParams{URI: uri}, opts...)
	if err != nil {
		return nil, err
	}
	// A server may spell the URI in its own way, if it sends nothing else.
	isOnly := len(result.Contents) == 1
	for _, contents := range result.Contents {
		switch c := contents.(type) {
		case *mcp.TextResourceContents:
			if isOnly || c.URI == uri {
				return []byte(c.Text), nil
			}
		case *mcp.BlobResourceContents:
			if isOnly || c.URI == uri {
				return c.Blob.Bytes()
			}
		}
	}
	return nil, errors.New("the server's answer does not hold the file")
}

func (s *Skill) verify(want File, data []byte) error {
	if s.held.files != nil {
		if int64(len(data)) != want.Size {
			return fmt.Errorf("the size is %d bytes, and the manifest says %d", len(data), want.Size)
		}
		if digest := digestOf(data); digest != want.Digest {
			return fmt.Errorf("the digest is %s, and the manifest says %s", digest, want.Digest)
		}
	}
	if want.Path != mainFile {
		return nil
	}
	frontmatter, _, err := parseMainFile(data)
	if err == nil && !frontmatter.Equal(s.held.frontmatter) {
		err = errors.New("the front matter differs from the entry's")
	}
	return err
}

// keep stores a file. It holds a dynamic skill to the limits, which a manifest
// has passed already.
func (s *Skill) keep(name string, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, isKept := s.fetched[name]
	total := s.fetchedBytes - len(earlier) + len(data)
	if total > MaxBytes || !isKept && len(s.fetched) == MaxFiles {
		return fmt.Errorf("the skill is over the limit of %d files or %d MiB", MaxFiles, MaxBytes>>20)
	}
	s.fetched[name], s.fetchedBytes = data, total
	return nil
}

// ReadDir returns the names in one of the skill's folders, or in "." for its own,
// in order. A folder's name ends in a slash. The manifest gives the answer; only for
// a dynamic skill is the server asked.
func (s *Skill) ReadDir(ctx context.Context, folder string, opts ...mcpclient.CallOption) ([]string, error) {
	if s.held.err != nil {
		return nil, s.held.err
	}
	prefix := path.Clean(folder) + "/"
	if prefix == "./" {
		prefix = ""
	} else if !isPlainPath(path.Clean(folder)) {
		return nil, s.errorAt(folder, errOutside)
	}
	var names []string
	if s.held.files == nil {
		var err error
		if names, err = s.askForFolder(ctx, strings.TrimSuffix(s.held.root+"/"+escapePath(prefix), "/"), opts); err != nil {
			return nil, s.errorAt(folder, err)
		}
	} else {
		for _, f := range s.held.files {
			if rest, ok := strings.CutPrefix(f.Path, prefix); ok {
				names = append(names, strings.SplitAfterN(rest, "/", 2)[0])
			}
		}
		if names == nil {
			return nil, s.errorAt(folder, fs.ErrNotExist)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (s *Skill) askForFolder(ctx context.Context, uri string, opts []mcpclient.CallOption) (names []string, err error) {
	for child, err := range mcpclient.Pages(func(cursor *string) ([]mcp.Resource, *string, error) {
		page, err := call(ctx, s.client, ext.MethodReadResourceDirectory, &ext.ReadResourceDirectoryRequestParams{URI: uri, Cursor: cursor}, opts)
		if err != nil {
			return nil, nil, err
		}
		return page.Resources, page.NextCursor, nil
	}, func(child *mcp.Resource) string { return child.URI }) {
		if err != nil {
			return nil, err
		}
		name, within := pathWithin(uri, child.URI)
		if !within || strings.Contains(name, "/") {
			return nil, fmt.Errorf("the server lists %.200q, which is not in that folder", child.URI)
		}
		if len(names) == MaxFiles {
			return nil, fmt.Errorf("the folder is over the limit of %d files", MaxFiles)
		}
		if child.GetMIMEType() == folderMediaType {
			name += "/"
		}
		names = append(names, name)
	}
	return names, nil
}
