package catalog

import "bulkhead/workers/catalog/spec"

func libraryTools() []Tool {
	whole := spec.Budget{Bytes: 120_000, Keep: spec.Head}
	instructions := tool[InstructionsArgs]("instructions", "reading").keeping(whole)
	instructions.Auto, instructions.Unlisted = true, true
	return []Tool{tool[SkillArgs]("skill", "reading").keeping(whole), instructions}
}

// SkillArgs are the arguments of skill.
type SkillArgs struct {
	Name string `json:"name"`
}

// InstructionsArgs are the arguments of instructions.
type InstructionsArgs struct {
	Paths []string `json:"paths"`
}
