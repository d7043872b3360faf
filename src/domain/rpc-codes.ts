/** The error codes on the wire: JSON-RPC's own, then those of ACP and of Tandem. */
export const RPC_CODE = {
  parse: -32700,
  invalid_request: -32600,
  method_not_found: -32601,
  invalid_params: -32602,
  internal: -32603,

  cancelled: -32800,
  auth_required: -32000,
  not_initialized: -32001,
  not_found: -32002,
} as const
