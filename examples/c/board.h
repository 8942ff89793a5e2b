/* Prints `text` on the debugger's console, through semihosting. */
void print(const char *text);
