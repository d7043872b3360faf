/** Today, as YYYY-MM-DD. */
export const today = () => process.env.TODO_TODAY ?? new Date().toISOString().slice(0, 10)
