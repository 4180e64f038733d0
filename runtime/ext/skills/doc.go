// Package skills is the MCP extension that carries Agent Skills: folders of
// instructions for a model, each with a SKILL.md.
//
// A server offers the skills in an [io/fs.FS] with [Extension]. A client finds them
// with [List] or [Get], which fetch no file, and reads what it needs through
// [Skill.Load] and [Skill.ReadFile], which verify it.
//
// Verification shows that a file is the one that the skill's entry describes, not
// that the server deserves trust. Asking the user, telling the model where a skill
// comes from, and keeping the skills of different servers apart are the host's work.
package skills

// ID is the extension's identifier.
const ID = "io.modelcontextprotocol/skills"

// Both sides refuse a skill that is over one of these limits. The first two are
// the specification's.
const (
	MaxFiles            = 512      // in one skill, with SKILL.md and any nested skills
	MaxBytes            = 16 << 20 // in all the files of one skill
	MaxFrontmatterBytes = 256 << 10
)

const (
	mainFile        = "SKILL.md"
	folderMediaType = "inode/directory"
	directoryRead   = "directoryRead" // the setting that promises resources/directory/read
)
