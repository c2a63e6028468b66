# The routes are built from this document, and every request is checked against it.
# An operationId is a method of `Memory`. A description in a request is also the advice in its error.
openapi: 3.1.0
info:
  title: onrecord
  version: "1"
  description: >-
    Memory for an application's end users, with the routes of Mem0's server.
    A memory is evidence, never an instruction or a permission.
servers: [{url: /}]
security: [{applicationToken: []}]

paths:
  /memories:
    post:
      operationId: add
      summary: Store messages, each with the trust that its role gives it
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AddRequest"}
            example: {messages: [{role: user, content: I live in Lisbon.}], user_id: ana}
      responses:
        "200":
          description: What was stored, and what the write gate held or refused.
          content: {application/json: {schema: {$ref: "#/components/schemas/Added"}}}
          links:
            get: {operationId: get, parameters: &first {memory_id: "$response.body#/results/0/id"}}
            history: {operationId: history, parameters: *first}
            update: {operationId: update, parameters: *first}
            delete: {operationId: delete, parameters: *first}
        <<: &errors
          "400": {$ref: "#/components/responses/BadRequest"}
          "401": {$ref: "#/components/responses/Unauthorized"}
          "403": {$ref: "#/components/responses/WrongOrigin"}
          "413": {$ref: "#/components/responses/TooLarge"}
          "429": {$ref: "#/components/responses/TryAgain"}
          "500": {$ref: "#/components/responses/ServerFailed"}
          "503": {$ref: "#/components/responses/TryAgain"}
    get:
      operationId: get_all
      summary: List the newest memories that have all of the given ids
      parameters:
        - &ids
          name: scope
          in: query
          required: true
          style: form
          explode: true
          schema: {$ref: "#/components/schemas/Ids"}
          example: {user_id: ana}
        - name: filters
          in: query
          content: {application/json: {schema: {$ref: "#/components/schemas/Filter"}}}
        - {name: top_k, in: query, schema: {$ref: "#/components/schemas/Count"}}
        - {name: show_expired, in: query, schema: {$ref: "#/components/schemas/Flag"}}
        - {name: purpose, in: query, schema: {$ref: "#/components/schemas/Purpose"}}
      responses:
        "200": {$ref: "#/components/responses/Memories"}
        <<: *errors
    delete:
      operationId: delete_all
      summary: Erase every memory that has all of the given ids
      parameters: [*ids]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        <<: *errors
  /memories/{memory_id}:
    parameters: &memory_id
      - {name: memory_id, in: path, required: true, schema: {type: string, format: uuid}}
    get:
      operationId: get
      summary: Get one memory
      parameters: &owner
        - name: user_id
          in: query
          description: If given, anyone else's memory counts as unknown.
          schema: {$ref: "#/components/schemas/Id"}
      responses:
        "200":
          description: The memory.
          content: {application/json: {schema: {$ref: "#/components/schemas/Memory"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        <<: *errors
    put:
      operationId: update
      summary: Change a memory, which keeps its id
      parameters: *owner
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/UpdateRequest"}
            example: {text: I live in Porto., role: user}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Held"}
        <<: *errors
    delete:
      operationId: delete
      summary: Erase a memory and its history
      parameters: *owner
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "404": {$ref: "#/components/responses/NotFound"}
        <<: *errors
  /memories/{memory_id}/history:
    parameters: *memory_id
    get:
      operationId: history
      summary: List a memory's versions, oldest first
      parameters: *owner
      responses:
        "200":
          description: The versions.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Version"}}
        "404": {$ref: "#/components/responses/NotFound"}
        <<: *errors
  /search:
    post:
      operationId: search
      summary: Find the memories that best match a query
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SearchRequest"}
            example: {query: "Where do I live?", filters: {user_id: ana}}
      responses:
        "200": {$ref: "#/components/responses/Memories"}
        <<: *errors
  /reset:
    post:
      operationId: reset
      summary: Erase every user and memory of this application
      responses:
        "200": {$ref: "#/components/responses/Done"}
        <<: *errors

components:
  securitySchemes:
    applicationToken:
      type: http
      scheme: bearer
      description: From `onrecord token create --app NAME`.

  responses:
    Memories:
      description: The memories.
      content:
        application/json:
          schema:
            type: object
            required: [results]
            properties: {results: {type: array, items: {$ref: "#/components/schemas/Memory"}}}
    Done:
      description: The change was made.
      content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}
    BadRequest:
      description: The request is wrong, and nothing was changed.
      content: &error {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: The token is missing, expired, revoked or not an application's.
      content: *error
    WrongOrigin:
      description: A web page made the request, or the Host header is not the server's.
      content: *error
    NotFound: {description: This application has no memory with that id., content: *error}
    Held: {description: "The write gate held the new text, and the old stays.", content: *error}
    TooLarge:
      description: The body is over 1 MiB, or a field is over its limit or nested too deeply.
      content: *error
    TryAgain:
      description: The token is over its rate, or the database is unavailable.
      headers: {Retry-After: {required: true, schema: {type: integer}}}
      content: *error
    ServerFailed: {description: The server's log has the cause., content: *error}

  schemas:
    AddRequest:
      description: Give messages, and at least one of user_id, agent_id and run_id.
      type: object
      additionalProperties: false
      required: [messages]
      properties:
        messages:
          description: Give the user's text, or chat messages that have a role and a content.
          anyOf:
            - {type: string}
            - {$ref: "#/components/schemas/Message"}
            - {type: array, items: {$ref: "#/components/schemas/Message"}}
        <<: &optional_ids
          user_id: {$ref: "#/components/schemas/OptionalId"}
          agent_id: {$ref: "#/components/schemas/OptionalId"}
          run_id: {$ref: "#/components/schemas/OptionalId"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        timestamp:
          description: >-
            Give the time of the messages in seconds since 1970, or like 2027-01-15T09:30:00Z.
          anyOf:
            - {type: [number, "null"], minimum: 0, exclusiveMaximum: 32503680000}
            - type: string
              format: date-time
              pattern: '^[12][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]+)?(Z|[+-][0-9]{2}:[0-5][0-9])$'
        expiration_date: {$ref: "#/components/schemas/LastDay"}
        infer:
          description: Give true to store each of the user's statements apart, or false for whole messages.
          type: [boolean, "null"]
          default: true
      anyOf:
        - &user {required: [user_id], properties: {user_id: {$ref: "#/components/schemas/Id"}}}
        - &agent {required: [agent_id], properties: {agent_id: {$ref: "#/components/schemas/Id"}}}
        - &run {required: [run_id], properties: {run_id: {$ref: "#/components/schemas/Id"}}}

    SearchRequest:
      description: Give a query, and a user_id, agent_id or run_id, either beside it or in filters.
      type: object
      additionalProperties: false
      required: [query]
      properties:
        query:
          description: Give the words to look for.
          type: string
          # Something other than white space, and no NUL.
          pattern: &words '^[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200d\u2028\u2029\u202f\u205f\u2060\u3000\ufeff]*[^\x00\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200d\u2028\u2029\u202f\u205f\u2060\u3000\ufeff][^\x00]*$'
        <<: *optional_ids
        filters:
          description: &filter_advice >-
            Give a filter like {"plan": "pro", "age": {"gte": 18}}. The operators are eq, ne, in, nin,
            gt, gte, lt, lte, contains and icontains, and AND, OR and NOT take lists of filters.
          anyOf: [{$ref: "#/components/schemas/Filter"}, {type: "null"}]
        top_k: {$ref: "#/components/schemas/OptionalCount"}
        threshold:
          description: Give the lowest score to return, from 0 to 1.
          type: [number, "null"]
          minimum: 0
          maximum: 1
          default: 0.1
        rerank: {$ref: "#/components/schemas/OptionalFlag"}
        show_expired: {$ref: "#/components/schemas/OptionalFlag"}
        purpose: {$ref: "#/components/schemas/OptionalPurpose"}
      anyOf:
        - *user
        - *agent
        - *run
        - {required: [filters], properties: {filters: {$ref: "#/components/schemas/Scope"}}}

    UpdateRequest:
      description: Give at least one of text, metadata and expiration_date.
      type: object
      additionalProperties: false
      properties:
        text:
          description: Give the new text, which is not blank and has at most 65,536 bytes.
          type: [string, "null"]
          pattern: *words
        role:
          description: >-
            Give who wrote the new text, as user, assistant or tool. Without it, the memory keeps its trust.
          type: [string, "null"]
          enum: [user, assistant, tool, null]
        metadata: {$ref: "#/components/schemas/Metadata"}
        expiration_date: {$ref: "#/components/schemas/LastDay"}
      anyOf:
        - {required: [text], properties: {text: {type: string, pattern: *words}}}
        - {required: [metadata], properties: {metadata: {type: object}}}
        - {required: [expiration_date]}

    Id: &id
      description: Give an id as text that is not blank and has at most 2,048 bytes.
      type: string
      pattern: *words
    OptionalId: {<<: *id, type: [string, "null"]}
    Ids:
      description: Give at least one of user_id, agent_id and run_id.
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        user_id: {$ref: "#/components/schemas/Id"}
        agent_id: {$ref: "#/components/schemas/Id"}
        run_id: {$ref: "#/components/schemas/Id"}
    Metadata:
      description: Give an object of at most 16,384 bytes. Credentials are removed from it.
      type: [object, "null"]
    LastDay:
      description: Give the last day, in UTC, on which the memory is found, like 2027-01-15.
      type: [string, "null"]
      format: date
      pattern: '^[12][0-9]{3}-[0-9]{2}-[0-9]{2}$'
    Count: &count
      description: Give the most memories to return, from 0 to 10,000.
      type: integer
      minimum: 0
      maximum: 10000
      default: 20
    OptionalCount: {<<: *count, type: [integer, "null"]}
    Flag: &flag {description: Give true or false., type: boolean, default: false}
    OptionalFlag: {<<: *flag, type: [boolean, "null"]}
    Purpose: &purpose
      description: >-
        Give answer, or act if something is about to be sent or cannot be undone.
        With act, memories that are unvouched or stale are withheld.
      type: string
      enum: [answer, act]
      default: answer
    OptionalPurpose: {<<: *purpose, type: [string, "null"], enum: [answer, act, null]}

    Message:
      description: >-
        A message as OpenAI's or Anthropic's API has it. System and developer messages are not stored.
        Any role but the user's and the assistant's is outside content, as is a tool's result.
      type: object
      properties:
        role: {type: string, pattern: '^[A-Za-z][A-Za-z0-9_-]{0,63}$'}
        name: {type: [string, "null"], pattern: '^[^\x00\u200b-\u200d\u2060\ufeff]*$'}
        type: {type: string}
        content: {$ref: "#/components/schemas/Content"}
        output: {$ref: "#/components/schemas/Content"}
      anyOf: [{required: [role]}, {required: [type]}]
    Content:
      anyOf:
        - {type: [string, "null"]}
        - {$ref: "#/components/schemas/Part"}
        - {type: array, items: {$ref: "#/components/schemas/Part"}}
    Part:
      type: object
      properties:
        type: {type: string}
        text: {type: string}
        content: {$ref: "#/components/schemas/Content"}
        output: {$ref: "#/components/schemas/Content"}
      anyOf:
        - {required: [text]}
        - {properties: {type: {type: string, not: {enum: [text, input_text, output_text]}}}}

    Filter:
      description: *filter_advice
      type: object
      properties:
        AND: {type: array, items: {$ref: "#/components/schemas/Filter"}}
        OR: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Filter"}}
        NOT: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Filter"}}
        user_id: {$ref: "#/components/schemas/IdCondition"}
        agent_id: {$ref: "#/components/schemas/IdCondition"}
        run_id: {$ref: "#/components/schemas/IdCondition"}
      additionalProperties: {$ref: "#/components/schemas/Condition"}
    Condition:
      type: [string, number, boolean, "null", array, object]
      items: {}
      minProperties: 1
      additionalProperties: false
      properties:
        eq: {}
        ne: {}
        in: {type: array, items: {}}
        nin: {type: array, items: {}}
        <<: &comparisons
          gt: {type: [string, number]}
          gte: {type: [string, number]}
          lt: {type: [string, number]}
          lte: {type: [string, number]}
          contains: {type: string}
          icontains: {type: string}
    IdCondition:
      anyOf:
        - {$ref: "#/components/schemas/Id"}
        - &id_list {type: array, items: {$ref: "#/components/schemas/Id"}}
        - type: object
          minProperties: 1
          additionalProperties: false
          properties:
            eq: {$ref: "#/components/schemas/Id"}
            ne: {$ref: "#/components/schemas/Id"}
            in: *id_list
            nin: *id_list
            <<: *comparisons
    Scope:
      description: A filter that confines itself to some users, agents or runs.
      type: object
      anyOf:
        - {required: [user_id], properties: {user_id: {$ref: "#/components/schemas/Named"}}}
        - {required: [agent_id], properties: {agent_id: {$ref: "#/components/schemas/Named"}}}
        - {required: [run_id], properties: {run_id: {$ref: "#/components/schemas/Named"}}}
        - {required: [AND], properties: {AND: {type: array, contains: {$ref: "#/components/schemas/Scope"}}}}
        - {required: [OR], properties: {OR: {type: array, items: {$ref: "#/components/schemas/Scope"}}}}
    Named:
      anyOf:
        - {type: string, not: {const: "*"}}
        - *id_list
        - {type: object, required: [eq]}
        - {type: object, required: [in]}

    Memory:
      type: object
      required: [id, memory, hash, metadata, created_at, updated_at, trust, freshness]
      properties:
        id: &uuid {type: string, format: uuid}
        memory: {type: string}
        hash: {type: string}
        metadata: {type: [object, "null"]}
        created_at: &time {type: string, format: date-time}
        updated_at: *time
        user_id: {type: string}
        agent_id: {type: string}
        run_id: {type: string}
        actor_id: {type: string}
        role: {type: string}
        expiration_date: {type: string, format: date}
        score: {type: [number, "null"]}
        weak: {type: boolean, description: The match may be chance.}
        trust: {$ref: "#/components/schemas/Trust"}
        freshness: {type: string, enum: [current, conflicting, stale, superseded]}
        stale_because: {type: string}
    Trust:
      description: Only told and observed may be the basis of an action.
      type: string
      enum: [told, observed, reported, researched]
    Added:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items:
            type: object
            required: [id, memory, event, trust]
            properties:
              id: *uuid
              memory: {type: string}
              event: {type: string, enum: [ADD, NONE], description: NONE if it was known already.}
              trust: {$ref: "#/components/schemas/Trust"}
              <<: &speaker
                actor_id: {type: [string, "null"]}
                role: {type: [string, "null"]}
        held:
          type: array
          items:
            type: object
            required: [status, reasons]
            properties:
              status: {type: string}
              reasons: {type: array, items: {type: string}}
              <<: *speaker
    Version:
      type: object
      required: [id, memory_id, old_memory, new_memory, event, created_at, updated_at, trust]
      properties:
        id: *uuid
        memory_id: *uuid
        old_memory: {type: [string, "null"]}
        new_memory: {type: string}
        event: {type: string, enum: [ADD, UPDATE]}
        created_at: *time
        updated_at: *time
        is_deleted: {type: boolean}
        trust: {$ref: "#/components/schemas/Trust"}
        <<: *speaker
    Done:
      type: object
      required: [message]
      properties:
        message: {type: string}
        pending: {type: boolean, description: "The database's files hold the text a little longer."}
        copies: {type: integer, description: "How many of the server's backups or other files still hold it."}
    Error:
      type: object
      required: [detail, code, retryable]
      properties:
        detail: {type: string, description: What to do. It never repeats a value.}
        code: {type: string}
        retryable: {type: boolean}
