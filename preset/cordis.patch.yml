# Registers the preset when this folder is added as a bundle: dsh plugin --profile web add <folder or .tgz>
- insert:
    - id: pristine
      name: dsh-pristine/register.mjs
