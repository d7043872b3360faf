/** Whether a host name or an address means this machine. IPv6's may have its brackets, as in a URL, or not. */
export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|::1|\[::1\])$/i.test(hostname)
