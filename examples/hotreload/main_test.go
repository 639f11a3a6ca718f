package main

func Example() {
	main()
	// Output:
	// added: Brews tea.
	// updated: Brews green and black tea.
	// removed: tea
}
