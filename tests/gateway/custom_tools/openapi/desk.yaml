openapi: 3.1.0
info: { title: Desk, version: 1.0 }
servers:
  - url: https://{region}.example.org/v1
    variables: { region: { default: eu } }
paths:
  /tickets:
    get:
      operationId: tickets/list
      summary: List the tickets.
      parameters:
        - { name: "page[size]", in: query, schema: { type: integer, default: 20 } }
        - { name: label, in: query, schema: { type: array, items: { type: string } } }
        - { name: sort, in: query, explode: false, schema: { type: array, items: { type: string } } }
        - { name: paged, in: query, schema: { type: string, enum: [on, no, 1] } }
        - { name: X-Trace, in: header, schema: { type: string } }
        - { name: Authorization, in: header, required: true, schema: { type: string } }
      responses: { 200: { description: The tickets } }
  /tickets/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    head: {}
    patch:
      operationId: editTicket
      summary: Edit a ticket
      requestBody:
        content:
          application/merge-patch+json:
            schema: { $ref: "#/components/schemas/Ticket" }
  /tickets/{id}/notes:
    post:
      operationId: addNote
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { properties: { text: { type: string } }, required: [text] }
    put:
      operationId: ｓｅｔNotes
      requestBody:
        required: true
        content: { application/json: { schema: { type: array, items: { type: string } } } }
  /files:
    post:
      operationId: upload
      requestBody: { content: { multipart/form-data: {} } }
    put:
      operationId: remote
      requestBody: { $ref: "https://example.org/other.yaml#/Body" }
    delete:
      operationId: elsewhere
      servers: [{ url: "https://files.example.org" }]
components:
  parameters:
    Id: { name: id, in: path, required: true, schema: { type: integer } }
  schemas:
    Ticket:
      allOf:
        - properties:
            created: { type: string, readOnly: true }
            id: { type: string }
            state: { type: string, enum: [open, closed], default: open }
            parent: { $ref: "#/components/schemas/Ticket" }
        - properties: { title: { type: string } }
          required: [title]
