package provider

import "encoding/json"

// Image is a picture in a prompt or a result.
type Image struct {
	// Type is its media type, and Data its bytes in base64.
	Type, Data string
}

func (i Image) url() string { return "data:" + i.Type + ";base64," + i.Data }

// illustrated is a prompt's content. The text comes last, where a cache mark goes.
func illustrated[B any](text textBlock, images []Image, block func(Image) B) message[[]json.RawMessage] {
	var content []json.RawMessage
	for _, image := range images {
		content = append(content, encode(block(image)))
	}
	return message[[]json.RawMessage]{Role: "user", Content: append(content, encode(text))}
}

type messagesImage struct {
	Type   string `json:"type"`
	Source struct {
		Type  string `json:"type"`
		Media string `json:"media_type"`
		Data  string `json:"data"`
	} `json:"source"`
}

func (i Image) forMessages() (block messagesImage) {
	block.Type, block.Source.Type, block.Source.Media, block.Source.Data = "image", "base64", i.Type, i.Data
	return block
}

type responsesImage struct {
	Type   string `json:"type"`
	URL    string `json:"image_url"`
	Detail string `json:"detail"`
}

func (i Image) forResponses() responsesImage { return responsesImage{"input_image", i.url(), "auto"} }

type chatImage struct {
	Type  string `json:"type"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

func (i Image) forChat() (block chatImage) {
	block.Type, block.Image.URL = "image_url", i.url()
	return block
}
