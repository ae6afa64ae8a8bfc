// @ts-check
// Loaded before a program, this prints the most memory that it took, in bytes, as the last line of its output.
process.on('exit', () => console.log(process.resourceUsage().maxRSS * 1024));
