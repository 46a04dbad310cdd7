PYTHON := scripts/qgis-python
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/teleconnect
TENSORFLOW := $(CACHE)/tensorflow
PEERS := $(CACHE)/peers
export INPUT FIRST_DATE

.PHONY: demo quick test zip lint docs screenshots tensorflow bench calibrate

demo: # SATA on the sample, or on INPUT=file (with FIRST_DATE=1982-01 if it is undated)
	$(PYTHON) scripts/demo.py

quick: # for everyday work
	$(PYTHON) -m pytest -m "not slow" $(ARGS)

test:
	$(PYTHON) -m pytest $(ARGS)

zip:
	python3 scripts/build_zip.py

lint:
	$(PYTHON) scripts/lint.py

docs:
	$(PYTHON) scripts/reference.py

screenshots:
	$(PYTHON) scripts/screenshots.py

calibrate: # the size and power of every test; ARGS="--only correlation" runs one module
	$(PYTHON) calibration/calibrate.py $(ARGS)

tensorflow: # an environment of its own, for the tests of that engine and for the benchmark
	test -e "$(TENSORFLOW)/.complete" || { $(PYTHON) -m venv --clear "$(TENSORFLOW)" \
		&& "$(TENSORFLOW)/bin/python" -I -m pip install --quiet -r benchmarks/tensorflow.txt \
		&& touch "$(TENSORFLOW)/.complete"; }

bench: tensorflow
	test -e "$(PEERS)/.complete" || { $(PYTHON) -m venv --clear --system-site-packages "$(PEERS)" \
		&& "$(PEERS)/bin/python" -m pip install --quiet -r benchmarks/peers.txt \
		&& touch "$(PEERS)/.complete"; }
	$(PYTHON) benchmarks/run.py --peers "$(PEERS)" --tensorflow "$(TENSORFLOW)/bin/python" $(ARGS)
