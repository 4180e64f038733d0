package skills

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	ext "github.com/mcpgen/mcpgen/generated/ext/skills"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/wire"
)

var (
	// ErrUnsupported says that the server has not declared the extension, or the
	// part of it that a call needs.
	ErrUnsupported = errors.New("not supported by the server")
	// ErrVerification says that a file is not as the skill's entry describes it, or
	// is not in the entry. If the skill has changed, [Get] returns its new entry,
	// which the user must approve anew.
	ErrVerification = errors.New("verification failed")
	// ErrDynamic says that a skill has no digests. See [Skill.AllowUnverified].
	ErrDynamic = errors.New("the skill is dynamic, so its files cannot be verified")
)

// Skill is a skill on one server, as its entry described it at one moment. Its
// methods are safe for concurrent use, and changing its fields does not affect them.
type Skill struct {
	// URI is that of SKILL.md. It identifies the skill on its server; Name may not.
	URI string
	// Err says why the skill cannot be used: its entry is invalid or over a limit.
	// The fields below are then empty, and every read returns this error.
	Err error

	Name        string
	Description string
	// Frontmatter is all of the front matter, as a JSON object.
	Frontmatter wire.Raw
	// Files is the manifest, in order of path. A user's approval holds for these digests.
	Files []File
	// Dynamic says that the server makes the files on request, and gives no manifest.
	Dynamic bool

	client *mcpclient.Client
	held   heldEntry

	mu              sync.Mutex
	allowUnverified bool
	fetched         map[string][]byte // by path; at most MaxBytes in all
	fetchedBytes    int
}

// File is a file in a skill's manifest.
type File struct {
	// Path starts from the skill's folder and stays inside it, so it is safe to join to another.
	Path   string
	Digest string
	Size   int64

	uri string
}

// heldEntry is an entry that has been checked, which reads are verified against.
type heldEntry struct {
	err         error
	root        string // the URI of the skill's folder
	frontmatter wire.Raw
	files       []File // in order of path; nil for a dynamic skill
}

// List iterates over a server's skills, and fetches none of their files. A server
// may have more than it lists. See also [mcpclient.Pages] and [Skill.Err].
func List(ctx context.Context, c *mcpclient.Client, opts ...mcpclient.CallOption) iter.Seq2[*Skill, error] {
	return mcpclient.Pages(func(cursor *string) ([]*Skill, *string, error) {
		page, err := call(ctx, c, ext.MethodListSkills, &ext.ListSkillsRequestParams{Cursor: cursor}, opts)
		if err != nil {
			return nil, nil, err
		}
		found := make([]*Skill, len(page.Skills))
		for i, entry := range page.Skills {
			found[i] = newSkill(c, entry)
		}
		return found, page.NextCursor, nil
	}, func(s **Skill) string { return (*s).URI })
}

// Get returns the skill whose SKILL.md has this URI, listed or not, and fetches
// none of its files. An entry that cannot be used is an error.
func Get(ctx context.Context, c *mcpclient.Client, uri string, opts ...mcpclient.CallOption) (*Skill, error) {
	result, err := call(ctx, c, ext.MethodGetSkill, &ext.GetSkillRequestParams{URI: uri}, opts)
	if err != nil {
		return nil, err
	}
	if result.Skill.URI != uri {
		return nil, fmt.Errorf("skills: asked for %.200q, and got the entry of %.200q", uri, result.Skill.URI)
	}
	s := newSkill(c, result.Skill)
	if s.Err != nil {
		return nil, s.Err
	}
	return s, nil
}

// call sends one of the extension's requests. All of them only read.
func call[P, R any](ctx context.Context, c *mcpclient.Client, m wire.Method[P, R], params P, opts []mcpclient.CallOption) (none R, err error) {
	settings, declared := c.Server().Capabilities.Extensions[ID]
	if !declared || m.Name == ext.MethodReadResourceDirectory.Name && settings.Extra.Get(directoryRead).String() != "true" {
		return none, fmt.Errorf("skills: %s: %w", m.Name, ErrUnsupported)
	}
	return mcpclient.Call(ctx, c, m, params, append(slices.Clip(opts), mcpclient.WithRetryOnLoss())...)
}

func newSkill(c *mcpclient.Client, entry ext.Skill) *Skill {
	held, err := checkEntry(entry)
	if err != nil {
		err = fmt.Errorf("skills: the entry of %.200q cannot be used: %w", entry.URI, err)
		return &Skill{URI: entry.URI, Err: err, held: heldEntry{err: err}}
	}
	return &Skill{
		URI: entry.URI, Name: entry.Frontmatter.Name, Description: entry.Frontmatter.Description,
		Frontmatter: held.frontmatter, Files: slices.Clone(held.files), Dynamic: held.files == nil,
		client: c, held: held, fetched: map[string][]byte{},
	}
}

func checkEntry(entry ext.Skill) (held heldEntry, err error) {
	root, isMain := strings.CutSuffix(entry.URI, "/"+mainFile)
	folder, isPlain := unescapePath(root[strings.LastIndexByte(root, '/')+1:])
	if !isMain || !isPlain || folder != entry.Frontmatter.Name {
		return held, fmt.Errorf("its URI must end in a folder of the skill's name, %.80q, and %s", entry.Frontmatter.Name, mainFile)
	}
	held.root = root
	if held.frontmatter, err = wire.ToRaw(&entry.Frontmatter); err != nil {
		return held, fmt.Errorf("front matter: %w", err)
	}
	if manifest, ok := entry.Resources.(ext.Manifest); ok {
		held.files, err = checkManifest(root, manifest)
	} else if entry.Resources != ext.Resources(ext.DynamicDynamic) {
		err = errors.New(`its resources are neither a manifest nor "dynamic"`)
	}
	return held, err
}

var digestFormat = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func checkManifest(root string, manifest ext.Manifest) ([]File, error) {
	if len(manifest) > MaxFiles {
		return nil, fmt.Errorf("it has %d files, over the limit of %d", len(manifest), MaxFiles)
	}
	var files []File
	seen := map[string]bool{}
	room := int64(MaxBytes)
	for _, f := range manifest {
		path, within := pathWithin(root, f.URI)
		switch {
		case !within:
			return nil, fmt.Errorf("%.200q is not plainly inside the skill's folder", f.URI)
		case seen[path]:
			return nil, fmt.Errorf("%.200q is listed twice", path)
		case f.Size < 0 || !digestFormat.MatchString(f.Digest):
			return nil, fmt.Errorf("%.200q has a malformed size or digest", path)
		case f.Size > room:
			return nil, fmt.Errorf("its files are over the limit of %d MiB", MaxBytes>>20)
		}
		seen[path], room = true, room-f.Size
		files = append(files, File{Path: path, Digest: f.Digest, Size: f.Size, uri: f.URI})
	}
	if !seen[mainFile] {
		return nil, errors.New("its manifest lacks " + mainFile)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}
