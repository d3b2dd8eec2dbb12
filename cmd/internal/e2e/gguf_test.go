package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// chatTemplate is ChatML. It lists only the tools' names, since each byte of a prompt is a token.
const chatTemplate = `{%- if tools %}{{ '<|im_start|>system\nTools:' }}
{%- for tool in tools %}{{ ' ' + tool.function.name }}{% endfor %}{{ '<|im_end|>\n' }}{% endif %}
{%- for m in messages %}
{%- if m.role == 'tool' %}{{ '<|im_start|>user\n<tool_response>\n' + m.content + '\n</tool_response>' }}
{%- else %}{{ '<|im_start|>' + m.role + '\n' }}{% if m.content %}{{ m.content }}{% endif %}
{%- for call in m.tool_calls or [] %}{{ '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' }}
{%- if call.function.arguments is string %}{{ call.function.arguments }}{% else %}{{ call.function.arguments | tojson }}{% endif %}
{{- '}\n</tool_call>' }}{% endfor %}
{%- endif %}{{ '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

// tinyModel is a llama model in GGUF whose weights are a next-token table. It
// makes one tool call, again and again, until the word cue is anywhere in its
// context. From then on it gives the answer.
func tinyModel(call, cue, answer string) []byte {
	const (
		width                                    = 64
		normal, unknown, control, literal, octet = 1, 2, 3, 4, 6
	)
	var tokens []string
	var kinds []int32
	add := func(kind int32, texts ...string) {
		for _, text := range texts {
			tokens, kinds = append(tokens, text), append(kinds, kind)
		}
	}
	add(unknown, "<unk>")
	add(control, "<s>", "<|im_end|>")
	for b := range 256 {
		add(octet, fmt.Sprintf("<0x%02X>", b))
	}
	add(normal, "▁")
	add(control, "<|im_start|>")
	call = "\n" + call + "\n"
	add(literal, "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", call, cue, answer)

	matrix := func(rows int) []float32 { return make([]float32, rows*width) }
	embedding, output, value, mix := matrix(len(tokens)), matrix(len(tokens)), matrix(width), matrix(width)
	// Each token that leads somewhere has a dimension. The loudest one decides what comes next.
	dimension := 0
	follow := func(token, next string, loudness float32) {
		dimension++
		embedding[slices.Index(tokens, token)*width+dimension] = loudness
		output[slices.Index(tokens, next)*width+dimension] = 8
	}
	follow("<0x0A>", "<tool_call>", 1)
	follow("<tool_call>", call, 1)
	follow(call, "</tool_call>", 1)
	follow("</tool_call>", "<|im_end|>", 1)
	follow(answer, "<|im_end|>", 1e7)
	// With Q and K zero, attention averages the context. Amplified, one cue in
	// a full window is louder than the call and quieter than the answer.
	follow(cue, answer, 1)
	value[dimension*width+dimension], mix[dimension*width+dimension] = 1, 1e5

	var g gguf
	g.text("general.architecture", "llama")
	g.number("llama.context_length", 32768)
	g.number("llama.embedding_length", width)
	g.number("llama.block_count", 1)
	g.number("llama.feed_forward_length", width)
	g.number("llama.attention.head_count", 1)
	g.key("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-6))
	g.text("tokenizer.ggml.model", "llama")
	g.text("tokenizer.chat_template", chatTemplate)
	g.key("tokenizer.ggml.token_type", ggufArray, ggufInt32, uint64(len(kinds)), kinds)
	g.key("tokenizer.ggml.tokens", ggufArray, ggufString, uint64(len(tokens)))
	for _, token := range tokens {
		ggufPut(&g.keys, token)
	}
	g.tensor("token_embd", embedding, width, uint64(len(tokens)))
	g.tensor("output", output, width, uint64(len(tokens)))
	g.tensor("blk.0.attn_v", value, width, width)
	g.tensor("blk.0.attn_output", mix, width, width)
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.tensor(name, slices.Repeat([]float32{1}, width), width)
	}
	for _, name := range []string{"attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"} {
		g.tensor("blk.0."+name, matrix(width), width, width)
	}
	return g.file()
}

// The value types of GGUF.
const ggufUint32, ggufInt32, ggufFloat32, ggufString, ggufArray uint32 = 4, 5, 6, 8, 9

// gguf builds a file of version 3, whose tensors are F32 and fill whole 32-byte blocks.
type gguf struct {
	keys, tensors, data   bytes.Buffer
	keyCount, tensorCount uint64
}

func (g *gguf) text(name, value string)          { g.key(name, ggufString, value) }
func (g *gguf) number(name string, value uint32) { g.key(name, ggufUint32, value) }

func (g *gguf) key(name string, kind uint32, values ...any) {
	g.keyCount++
	ggufPut(&g.keys, name, kind)
	ggufPut(&g.keys, values...)
}

func (g *gguf) tensor(name string, weights []float32, shape ...uint64) {
	g.tensorCount++
	ggufPut(&g.tensors, name+".weight", uint32(len(shape)), shape, uint32(0), uint64(g.data.Len()))
	ggufPut(&g.data, weights)
}

func (g *gguf) file() []byte {
	var b bytes.Buffer
	ggufPut(&b, []byte("GGUF"), uint32(3), g.tensorCount, g.keyCount, g.keys.Bytes(), g.tensors.Bytes())
	ggufPut(&b, make([]byte, -b.Len()&31), g.data.Bytes())
	return b.Bytes()
}

func ggufPut(b *bytes.Buffer, values ...any) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			ggufPut(b, uint64(len(s)), []byte(s))
		} else if err := binary.Write(b, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
}
