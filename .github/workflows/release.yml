# Builds the wheels and the sdist for a tag, tries each, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        # The stable ABI covers later versions, but not free-threaded Python.
        python: ["3.14", "3.14t"]
        platform:
          - { runner: ubuntu-26.04, target: x86_64 }
          - { runner: ubuntu-26.04-arm, target: aarch64 }
          - { runner: macos-26-intel, target: x86_64 }
          - { runner: macos-26, target: aarch64 }
          - { runner: windows-2025, target: x64 }
    runs-on: ${{ matrix.platform.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.platform.target }}
          rust-toolchain: stable
          manylinux: auto
          # Linux builds in a container that has every version of Python.
          args: >-
            --release --locked --out dist
            --interpreter python${{ runner.os == 'Linux' && matrix.python || '' }}
      # This is where the vector kernels meet real Arm CPUs.
      - name: Test the kernels
        if: matrix.python == '3.14'
        run: |
          rustup update stable
          cargo +stable test --lib --locked
      - name: Test the wheel
        if: matrix.python == '3.14'
        run: |
          python -m pip install --upgrade "pip>=25.1"
          python -m pip install --group test "$(echo dist/*.whl)[all]"
          python -m pytest tests/fidelity tests/regression/test_{published_fits,robust_fit,model}.py tests/cli/test_score_and_front.py
      # polars has no free-threaded wheels, and most test files import it.
      - name: Test the free-threaded wheel
        if: matrix.python == '3.14t'
        run: |
          python -m pip install "$(echo dist/*-cp314t-*.whl)[testing]" pytest scipy
          python -m pytest tests/fidelity/test_{metrics,score}.py tests/runtime/test_free_threading.py
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.platform.runner }}-${{ matrix.python }}
          path: dist

  sdist:
    runs-on: ubuntu-26.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from the sdist
        run: |
          rustup update stable
          python -m pip install dist/*.tar.gz
          python -c "import fidcore; assert fidcore.fm_tau([1, 2, 3], [2, 4, 9]) == 1"
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-26.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          test -f "dist/fidcore-${GITHUB_REF_NAME#v}.tar.gz"
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --title "fidcore $GITHUB_REF_NAME"
