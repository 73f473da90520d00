# yaml-language-server: $schema=../schemas/spec.schema.json
name: Forms and files

cases:
  - name: Books from the form
    chatflow: booking
    tags: form
    form: {city: Oslo, nights: 2}
    expect:
      - contains: [Oslo, 2 nights]

  - name: Reads the delivery note
    chatflow: files
    tags: attachment
    prompt: When does the courier come?
    attach: data/delivery-note.txt
    expect:
      - attachment_contains: Tuesday
      - contains: Tuesday
