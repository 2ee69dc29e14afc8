overlay: 1.0.0
info:
  title: Unions for events, output items and input, and the open enums
  version: '1'
actions:
  # A member requires what the prose promises for it. Which locators (item_id and the
  # indexes) an event carries is convention, so those stay optional.
  - x-rule: STRM-11
    target: $.components.schemas
    update:
      StreamEvent:
        description: Any event of a stream. Compare `type` to narrow it.
        x-uhp-alias: true
        x-uhp-refines: Event
        oneOf:
          - $ref: '#/components/schemas/ResponseCreatedEvent'
          - $ref: '#/components/schemas/ResponseInProgressEvent'
          - $ref: '#/components/schemas/ResponseCompletedEvent'
          - $ref: '#/components/schemas/ResponseIncompleteEvent'
          - $ref: '#/components/schemas/ResponseFailedEvent'
          - $ref: '#/components/schemas/OutputItemAddedEvent'
          - $ref: '#/components/schemas/OutputItemDoneEvent'
          - $ref: '#/components/schemas/ContentPartAddedEvent'
          - $ref: '#/components/schemas/ContentPartDoneEvent'
          - $ref: '#/components/schemas/OutputTextDeltaEvent'
          - $ref: '#/components/schemas/OutputTextDoneEvent'
          - $ref: '#/components/schemas/OutputTextAnnotationAddedEvent'
          - $ref: '#/components/schemas/ReasoningSummaryPartAddedEvent'
          - $ref: '#/components/schemas/ReasoningSummaryTextDeltaEvent'
          - $ref: '#/components/schemas/ReasoningSummaryPartDoneEvent'
          - $ref: '#/components/schemas/FunctionCallArgumentsDeltaEvent'
          - $ref: '#/components/schemas/FunctionCallArgumentsDoneEvent'
          - $ref: '#/components/schemas/ErrorEvent'
          - $ref: '#/components/schemas/UnknownEvent'
      ResponseCreatedEvent:
        description: The task was accepted. Always first.
        type: object
        required: [type, sequence_number, response]
        properties:
          type: {type: string, const: response.created}
          sequence_number: &index {type: integer, minimum: 0}
          response: {$ref: '#/components/schemas/Response'}
      ResponseInProgressEvent:
        description: The harness has begun.
        type: object
        required: [type, sequence_number, response]
        properties:
          type: {type: string, const: response.in_progress}
          sequence_number: *index
          response: {$ref: '#/components/schemas/Response'}
      ResponseCompletedEvent:
        description: Terminal. The work is done.
        type: object
        required: [type, sequence_number, response]
        properties:
          type: {type: string, const: response.completed}
          sequence_number: *index
          response: {$ref: '#/components/schemas/Response'}
      ResponseIncompleteEvent:
        description: Terminal. A budget ran out.
        type: object
        required: [type, sequence_number, response]
        properties:
          type: {type: string, const: response.incomplete}
          sequence_number: *index
          response: {$ref: '#/components/schemas/Response'}
      ResponseFailedEvent:
        description: Terminal. The response's status tells failed from cancelled.
        type: object
        required: [type, sequence_number, response]
        properties:
          type: {type: string, const: response.failed}
          sequence_number: *index
          response: {$ref: '#/components/schemas/Response'}
      OutputItemAddedEvent:
        description: An item opens. Its fields may still be empty or absent.
        type: object
        required: [type, sequence_number, item]
        properties:
          type: {type: string, const: response.output_item.added}
          sequence_number: *index
          output_index: *index
          item: {$ref: '#/components/schemas/OutputItem'}
      OutputItemDoneEvent:
        description: An item is whole.
        type: object
        required: [type, sequence_number, item]
        properties:
          type: {type: string, const: response.output_item.done}
          sequence_number: *index
          output_index: *index
          item: {$ref: '#/components/schemas/AnyOutputItem'}
      ContentPartAddedEvent:
        description: A part of a message opens.
        type: object
        required: [type, sequence_number, part]
        properties:
          type: {type: string, const: response.content_part.added}
          sequence_number: *index
          item_id: &text {type: string}
          output_index: *index
          content_index: *index
          part: {$ref: '#/components/schemas/ContentPart'}
      ContentPartDoneEvent:
        description: A part of a message is whole.
        type: object
        required: [type, sequence_number, part]
        properties:
          type: {type: string, const: response.content_part.done}
          sequence_number: *index
          item_id: *text
          output_index: *index
          content_index: *index
          part: {$ref: '#/components/schemas/ContentPart'}
      OutputTextDeltaEvent:
        description: More text of the answer.
        type: object
        required: [type, sequence_number, delta]
        properties:
          type: {type: string, const: response.output_text.delta}
          sequence_number: *index
          item_id: *text
          output_index: *index
          content_index: *index
          delta: *text
      OutputTextDoneEvent:
        description: All the text of one part.
        type: object
        required: [type, sequence_number, text]
        properties:
          type: {type: string, const: response.output_text.done}
          sequence_number: *index
          item_id: *text
          output_index: *index
          content_index: *index
          text: *text
      OutputTextAnnotationAddedEvent:
        description: A file is cited.
        type: object
        required: [type, sequence_number, annotation]
        properties:
          type: {type: string, const: response.output_text.annotation.added}
          sequence_number: *index
          item_id: *text
          output_index: *index
          content_index: *index
          annotation_index: *index
          annotation: {$ref: '#/components/schemas/Annotation'}
      ReasoningSummaryPartAddedEvent:
        description: A part of a reasoning summary opens.
        type: object
        required: [type, sequence_number, part]
        properties:
          type: {type: string, const: response.reasoning_summary_part.added}
          sequence_number: *index
          item_id: *text
          output_index: *index
          summary_index: *index
          part: {$ref: '#/components/schemas/ContentPart'}
      ReasoningSummaryTextDeltaEvent:
        description: More text of a reasoning summary.
        type: object
        required: [type, sequence_number, delta]
        properties:
          type: {type: string, const: response.reasoning_summary_text.delta}
          sequence_number: *index
          item_id: *text
          output_index: *index
          summary_index: *index
          delta: *text
      ReasoningSummaryPartDoneEvent:
        description: A part of a reasoning summary is whole.
        type: object
        required: [type, sequence_number, part]
        properties:
          type: {type: string, const: response.reasoning_summary_part.done}
          sequence_number: *index
          item_id: *text
          output_index: *index
          summary_index: *index
          part: {$ref: '#/components/schemas/ContentPart'}
      FunctionCallArgumentsDeltaEvent:
        description: More of a tool call's arguments.
        type: object
        required: [type, sequence_number, delta]
        properties:
          type: {type: string, const: response.function_call_arguments.delta}
          sequence_number: *index
          item_id: *text
          output_index: *index
          delta: *text
      FunctionCallArgumentsDoneEvent:
        description: All of a tool call's arguments.
        type: object
        required: [type, sequence_number, arguments]
        properties:
          type: {type: string, const: response.function_call_arguments.done}
          sequence_number: *index
          item_id: *text
          output_index: *index
          arguments: *text
      ErrorEvent:
        description: Something went wrong. A terminal event still follows.
        type: object
        required: [type, sequence_number, message]
        properties:
          type: {type: string, const: error}
          sequence_number: *index
          code: {type: [string, 'null']}
          param: {type: [string, 'null']}
          message: *text
      UnknownEvent:
        description: An event that this version does not define. Skip it.
        type: object
        required: [type, sequence_number]
        properties:
          type:
            type: string
            x-uhp-unknown: true
            not:
              enum:
                - response.created
                - response.in_progress
                - response.completed
                - response.incomplete
                - response.failed
                - response.output_item.added
                - response.output_item.done
                - response.content_part.added
                - response.content_part.done
                - response.output_text.delta
                - response.output_text.done
                - response.output_text.annotation.added
                - response.reasoning_summary_part.added
                - response.reasoning_summary_text.delta
                - response.reasoning_summary_part.done
                - response.function_call_arguments.delta
                - response.function_call_arguments.done
                - error
          sequence_number: *index

  - x-rule: TASK-8
    target: $.components.schemas
    update:
      AnyOutputItem:
        description: Any item of output. Compare `type` to narrow it.
        x-uhp-alias: true
        x-uhp-refines: OutputItem
        oneOf:
          - $ref: '#/components/schemas/MessageItem'
          - $ref: '#/components/schemas/ReasoningItem'
          - $ref: '#/components/schemas/FunctionCallItem'
          - $ref: '#/components/schemas/FunctionCallOutputItem'
          - $ref: '#/components/schemas/UnknownItem'
      MessageItem:
        description: What the agent said.
        type: object
        required: [type, content]
        properties:
          type: {type: string, const: message}
          id: *text
          status: *text
          role: *text
          content: {type: array, items: {$ref: '#/components/schemas/ContentPart'}}
      ReasoningItem:
        description: A summary of the agent's thinking.
        type: object
        required: [type, summary]
        properties:
          type: {type: string, const: reasoning}
          id: *text
          status: *text
          summary: {type: array, items: {$ref: '#/components/schemas/ContentPart'}}
      FunctionCallItem:
        description: A tool that the agent called, with its arguments as JSON text.
        type: object
        required: [type, call_id, name, arguments]
        properties:
          type: {type: string, const: function_call}
          id: *text
          status: *text
          call_id: *text
          name: *text
          arguments: *text
      FunctionCallOutputItem:
        description: The result of the call with the same `call_id`.
        type: object
        required: [type, call_id, output]
        properties:
          type: {type: string, const: function_call_output}
          id: *text
          status: *text
          call_id: *text
          output: *text
      UnknownItem:
        description: An item that this version does not define. Skip it.
        type: object
        required: [type]
        properties:
          type:
            type: string
            x-uhp-unknown: true
            not:
              enum:
                - message
                - reasoning
                - function_call
                - function_call_output
          id: *text
          status: *text
  - x-rule: TASK-8
    target: $.components.schemas.Response.properties.output.items
    update: {$ref: '#/components/schemas/AnyOutputItem'}
  - x-rule: TASK-8
    target: $.components.schemas.Response
    update:
      x-uhp-joined-text:
        output_text: [output, message, content, output_text, text]

  - x-rule: TASK-5
    target: $.components.schemas
    update:
      InputItem:
        description: A message, or a part that stands for a message of its own.
        x-uhp-alias: true
        oneOf:
          - $ref: '#/components/schemas/InputMessage'
          - $ref: '#/components/schemas/InputText'
          - $ref: '#/components/schemas/InputFile'
          - $ref: '#/components/schemas/InputImage'
          - $ref: '#/components/schemas/UnknownInputItem'
      InputPart:
        description: A part of a message. Compare `type` to narrow it.
        x-uhp-alias: true
        oneOf:
          - $ref: '#/components/schemas/InputText'
          - $ref: '#/components/schemas/InputFile'
          - $ref: '#/components/schemas/InputImage'
          - $ref: '#/components/schemas/UnknownInputPart'
      InputMessage:
        description: One message of the input.
        type: object
        required: [role, content]
        properties:
          type: {type: string, const: message}
          role: *text
          content:
            oneOf:
              - *text
              - {type: array, items: {$ref: '#/components/schemas/InputPart'}}
      InputText:
        description: Text for the agent.
        type: object
        required: [type, text]
        properties:
          type: {type: string, const: input_text}
          text: *text
      InputFile:
        description: A file, as a data URL in `file_data` or as an uploaded `file_id`.
        type: object
        required: [type]
        properties:
          type: {type: string, const: input_file}
          filename: &text-or-null {type: [string, 'null']}
          file_data: *text-or-null
          file_id: *text-or-null
      InputImage:
        description: An image, as a data URL in `image_url` or as an uploaded `file_id`.
        type: object
        required: [type]
        properties:
          type: {type: string, const: input_image}
          image_url: *text-or-null
          file_id: *text-or-null
      UnknownInputItem:
        description: An item of input that this version does not define.
        type: object
        required: [type]
        properties:
          type:
            type: string
            x-uhp-unknown: true
            not:
              enum:
                - message
                - input_text
                - input_file
                - input_image
      UnknownInputPart:
        description: A part that this version does not define.
        type: object
        required: [type]
        properties:
          type:
            type: string
            x-uhp-unknown: true
            not:
              enum:
                - input_text
                - input_file
                - input_image
  - x-rule: TASK-5
    target: $.components.schemas.CreateResponseRequest.properties.input.oneOf[1].items.*
    remove: true
  - x-rule: TASK-5
    target: $.components.schemas.CreateResponseRequest.properties.input.oneOf[1].items
    update: {$ref: '#/components/schemas/InputItem'}

  - x-rule: VER-7
    target: $.components.schemas.Error.properties['type', 'code']
    update: {x-uhp-open: true}
  - x-rule: VER-7
    target: $.components.schemas.Annotation.properties.type
    update: {x-uhp-open: true}

  # One type for every version. Earlier ones give `incomplete_details` as any object or
  # null; later ones as a oneOf whose object requires `reason`. The target finds either
  # object, so that whatever else a version requires there is kept.
  - x-rule: TASK-10
    target: >-
      $.components.schemas.Response..[?@.type && (
      @ == $.components.schemas.Response.properties.incomplete_details ||
      @ == $.components.schemas.Response.properties.incomplete_details.oneOf[1])]
    update:
      x-uhp-name: IncompleteDetails
      description: &incomplete Why a task ended `incomplete`.
      required: [reason]  # Only so that its removal below matches in every version.
      properties:
        reason: {type: string, description: 'Such as `max_steps` or `timeout`.'}
  - x-rule: TASK-10
    target: $.components.schemas.Response.properties.incomplete_details..required[?@ == 'reason']
    remove: true
  - x-rule: TASK-10
    target: $.components.schemas.Response.properties.incomplete_details
    update: {description: *incomplete}
