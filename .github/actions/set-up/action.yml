name: Set up
description: Install what the tests need and make does not install.

inputs:
  python-version:
    description: The Python to use.
    default: "3.11"

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        cache: pip
    - name: Install the sandbox that grades homework
      shell: bash
      run: |
        sudo apt-get update -q
        sudo apt-get install -qy bubblewrap
        # Ubuntu otherwise keeps bubblewrap from making its namespaces.
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
